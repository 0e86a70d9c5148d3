"""Every layout, as its authors describe it. Pictures are 200x100, and videos have three frames.

Each holds one drone, at BOX, in its second picture or frame.
"""

BOX = [80, 30, 120, 70]
ROW = "0.5 0.5 0.2 0.4"
EMPTY_VOC = "<annotation></annotation>"
CVAT_BOX = 'xtl="80" ytl="30" xbr="120" ybr="70"'


def cvat_video(start=0, step=1):
    """The track begins in the task's second frame, and has left in its third."""
    return f"""<annotations><version>1.1</version><meta><task>
<start_frame>{start}</start_frame><stop_frame>{start + 2 * step}</stop_frame>
<frame_filter>step={step}</frame_filter><source>v.mp4</source>
<original_size><width>200</width><height>100</height></original_size></task></meta>
<track id="7" label="drone"><box frame="{start + step}" outside="0" {CVAT_BOX}/>
<box frame="{start + 2 * step}" outside="1" {CVAT_BOX}/></track></annotations>"""


def coco(names, bbox=(80, 30, 40, 40), image=None, **annotation):
    """The same drone in each of these pictures."""
    return {
        "categories": [{"id": 1, "name": "drone"}],
        "images": [{"id": n, "file_name": name, **(image or {})} for n, name in enumerate(names)],
        "annotations": [
            {"image_id": n, "category_id": 1, "bbox": bbox, **annotation} for n in range(len(names))
        ],
    }


def voc(name="UAV", more="", width=0, height=0):
    box = "<bndbox><xmin>80</xmin><ymin>30.0</ymin><xmax>120</xmax><ymax>70</ymax></bndbox>"
    size = f"<size><width>{width}</width><height>{height}</height></size>"
    return f"<annotation>{size}<object><name>{name}</name>{box}{more}</object></annotation>"


def frames(folder, pattern="{:06}.jpg"):
    return {f"{folder}/{pattern.format(number)}": None for number in (1, 2, 3)}


LAYOUTS = {
    "yolo": {
        "data.yaml": "names: {0: bird, 1: Drone}",
        "images/train/a.png": None,
        "images/train/b.png": None,
        "labels/train/b.txt": f"1 {ROW}\n",
    },
    "yolo from Windows, with a polygon": {
        "classes.txt": "\ufeffdrone\r\n",
        "a.png": None,
        "a.txt": "\r\n",
        "b.PNG": None,
        "b.txt": "\ufeff0.0\t0.4\t0.3\t0.6\t0.5\t0.5\t0.7\r\n\r\n",
    },
    "Roboflow YOLO": {
        "data.yaml": "train: ../train/images\nval: ../valid/images\nnames: ['drone']",
        "README.roboflow.txt": "words",
        "train/images/a_jpg.rf.1f.jpg": None,
        "train/labels/a_jpg.rf.1f.txt": "",
        "valid/images/b_jpg.rf.2e.jpg": None,
        "valid/labels/b_jpg.rf.2e.txt": f"0 {ROW}",
    },
    "Roboflow COCO": {
        "valid/a.jpg": None,
        "valid/b.jpg": None,
        "valid/_annotations.coco.json": {
            "categories": [
                {"id": 0, "name": "things", "supercategory": "none"},
                {"id": 1, "name": "drone", "supercategory": "things"},
            ],
            "images": [{"id": 0, "file_name": "a.jpg"}, {"id": 1, "file_name": "b.jpg"}],
            "annotations": [{"id": 0, "image_id": 1, "category_id": 1, "bbox": [80, 30, 40, 40]}],
        },
    },
    "LabelMe": {
        "a.jpg": None,
        "a.json": {"shapes": []},
        "b.jpg": None,
        "b.json": {
            "shapes": [{"label": "uav", "shape_type": "rectangle", "points": [[120, 70], [80, 30]]}]
        },
    },
    "Det-Fly": {
        **frames("JPEGImages/010", "010{:04}.jpg"),
        "Annotations/010/0100001.xml": EMPTY_VOC,
        "Annotations/010/0100002.xml": voc(),
        "Annotations/010/0100009.xml": voc(),
    },
    "UAVfly": {
        **frames("JPEGImages", "DJI_0004_{:06}.jpg"),
        "Annotations/DJI_0004_000002.txt": f"0 {ROW}",
    },
    "DUT detection": {
        "train/train/img/1.jpg": None,
        "train/train/xml/1.xml": EMPTY_VOC,
        "val/val/img/1.jpg": None,
        "val/val/xml/1.xml": voc(),
    },
    "DUT tracking": {
        **frames("Anti-UAV-Tracking-V0/video01", "{:05}.jpg"),
        "Anti-UAV-Tracking-V0/video01/video01_gt_first.txt": "1 1 5 5",
        "Anti-UAV-Tracking-V0GT/video01_gt.txt": "-100 -100 -100 -100\n80 30 40 40\n0 0 0 0\n",
    },
    "Anti-UAV RGBT": {
        "test/s1/visible.mp4": None,
        "test/s1/visible.json": {"exist": [0, 1, 0], "gt_rect": [[], [80, 30, 40, 40], None]},
        "label_new/test.json": {"s1": ["TC"]},
    },
    "Anti-UAV410": {
        **frames("val/s1"),
        "val/s1/IR_label.json": {
            "exist": [0, 1, 1],
            "gt_rect": [[1, 1, 5, 5], [80, 30, 40, 40], [0, 0, 0, 0]],
        },
    },
    "Drone-vs-Bird": {"videos/v.mp4": None, "annotations/v.txt": "0 0\n1 1 80 30 40 40 drone\n2 0"},
    "NPS": {
        "Videos/Clip_1.mov": None,
        "Data/Video_1_gt.txt": "time_layer: 1 detections:\n"
        "time_layer: 2 detections: (30, 80, 70, 120),\n",
    },
    "NPS, labelled anew": {"Videos/Clip_1.mov": None, "labels/Clip_001.txt": "1,1,80,30,120,70\n"},
    "ARD-MAV": {
        "videos/phantom09.mp4": None,
        "Annotations/phantom09/phantom09_0001.xml": EMPTY_VOC,
        "Annotations/phantom09/phantom09_0002.xml": voc("Drone"),
    },
    "MOTChallenge": {
        **frames("seq/img1"),
        "seq/gt/gt.txt": "2,7,81,31,40,40,1,1,1.0\n",
        "seq/det/det.txt": "2,-1,1,1,4,4,0.5,-1,-1,-1\n",
    },
    "CVAT for images": {
        "images/a.png": None,
        "images/b.png": None,
        "annotations.xml": '<annotations><image id="0" name="a.png"><tag label="dusk"/></image>'
        f'<image id="1" name="b.png" width="200" height="100"><box label="drone" {CVAT_BOX}/>'
        "</image></annotations>",
    },
    "CVAT for video": {"v.mp4": None, "annotations.xml": cvat_video()},
    "CVAT for video, with frames": {
        **{f"images/frame_{number:06}.PNG": None for number in (10, 15, 20)},
        "annotations.xml": cvat_video(10, step=5),
    },
    "YOLO with scores, of a video": {
        "v.mp4": None,
        "found/classes.txt": "drone\n",
        "found/v_frame000000.txt": "",
        "found/v_frame000001.txt": f"0 {ROW} 0.8712\n",
    },
    "clips with Excel's separator line": {
        "v.mp4": None,
        "v.csv": "sep=;\r\nframe;label;x;y;w;h\r\n1;drone;80;30;40;40",
    },
    "clips under a title": {
        "v.mp4": None,
        "v.csv": 'Roof; north; May\n\n"frame","label",x,y,w,h\n1,drone,80,30,40,40',
    },
    "clips from a German spreadsheet": {
        "v.mp4": None,
        "v.csv": "Label;Frame;X;Y;W;H\ndrone;1;80;30;40;40",
    },
    "clips": {
        "val/v.mp4": None,
        "val/v.csv": "frame,label,x,y,w,h\r\n1,drone,80,30,40,40\r\n,,,,,\r\n",
    },
}
